package finding

import (
	"strings"
	"testing"
)

func TestFieldsFillTheSentencesAndStayText(t *testing.T) {
	k := Kind{"code", "{who} has p = {p} in {loci} loci.", "Drop {names}."}
	f := k.With(Fields{"who": "{p}", "p": 0.01234, "loci": 1234.6, "names": strings.Split("abcdefghij", "")})
	if want := "{p} has p = 0.012 in 1235 loci. Drop a, b, c, d, e, f, g, h and 2 more."; f.String() != want {
		t.Errorf("got %q, want %q", f, want)
	}
	if !k.In([]Finding{f}) || k.In([]Finding{{Code: "other"}}) {
		t.Error("a finding is not known by its code")
	}
}

func TestEachKindHasItsOwnCode(t *testing.T) {
	seen := map[string]bool{}
	for _, k := range Kinds() {
		if seen[k.Code] || k.Message == "" {
			t.Errorf("%s is defined twice, or has no message", k.Code)
		}
		seen[k.Code] = true
	}
}
