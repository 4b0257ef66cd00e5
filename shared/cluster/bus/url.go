package bus

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/demeflow/demeflow/shared/fault"
)

func withoutScheme(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		return strings.TrimSpace(rest)
	}
	return strings.TrimSpace(address)
}

// checkURLs refuses a list in which part of a secret could be taken for a host, and so be logged
// and looked up. The library's own complaint would quote the URL, password and all.
func checkURLs(urls string) error {
	for address := range strings.SplitSeq(urls, ",") {
		address = withoutScheme(address)
		secret := address[:strings.LastIndex(address, "@")+1]
		_, err := url.Parse("nats://" + address)
		if err != nil || strings.ContainsAny(secret, "/?#") || (secret == "" && strings.Contains(urls, "@")) {
			return fault.Usage("--server is not a URL such as nats://host:4222. " +
				"Put credentials in all of its URLs or none, with / ? # , and %% percent-encoded")
		}
	}
	return nil
}

// Redact returns a list of URLs without their users, passwords and tokens.
func Redact(urls string) string {
	hosts := strings.Split(urls, ",")
	for i, address := range hosts {
		address = strings.TrimRightFunc(address, unicode.IsSpace)
		if at := strings.LastIndex(address, "@"); at >= 0 {
			hosts[i] = strings.TrimSuffix(address, withoutScheme(address)) + address[at+1:]
		}
	}
	return strings.Join(hosts, ",")
}
