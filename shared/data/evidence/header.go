package evidence

import (
	"regexp"
	"strings"
)

var (
	pruning = regexp.MustCompile(`(?i)--indep(-pair\w+)?\b|\.prune\.(in|out)\b|\bld[-_. ]?prun|snpgdsLDpruning|` +
		`(\+|plugin +|pruneCommand=)prune\b.* (-m|-l|--max)`)
	hardyWeinberg = regexp.MustCompile(`(?i)--hwe[ =]+[\d.]|\s-(hwe_pval|minHWEpval) +[\d.]|\b(p_)?hwe(_\w+)?"? *[<>]`)
	majorREF      = regexp.MustCompile(`(?i)^source="?(stacks|ipyrad)|^tassel=.*major allele|` +
		`pseudo-reference|^angsdCommand=.*-doMajorMinor +[12]\b`)
)

// Unmirrorable names the filter that a header line shows and that simulations cannot repeat, or returns "".
func Unmirrorable(line string) string {
	switch {
	case pruning.MatchString(line):
		return "pruning by linkage disequilibrium"
	case hardyWeinberg.MatchString(line):
		return "a Hardy-Weinberg filter"
	}
	return ""
}

// WritesMajorREF reports whether a header line names a program that writes the commoner allele as REF.
func WritesMajorREF(line string) bool { return majorREF.MatchString(line) }

// Source returns the program that a header line names as the file's source, or "".
func Source(line string) string {
	if strings.HasPrefix(line, "Tassel=") {
		return "TASSEL"
	}
	for prefix, name := range map[string]string{"angsdVersion=": "ANGSD", "DeepVariant_version=": "DeepVariant"} {
		if strings.HasPrefix(line, prefix) {
			return name
		}
	}
	if name, ok := strings.CutPrefix(line, "source="); ok {
		return strings.Trim(name[:min(len(name), 80)], `" `)
	}
	return ""
}
