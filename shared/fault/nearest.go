package fault

import (
	"fmt"
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the valid word that is the fewest edits from a mistaken one, or "" if none is valid.
func Nearest(word string, valid []string) string {
	fold := func(s string) string { return strings.ToLower(fmt.Sprintf("%.80s", s)) } // The distance is quadratic in length.
	word = fold(word)
	nearest, least := "", math.MaxInt
	for _, candidate := range valid {
		lower := fold(candidate)
		distance := 2 * levenshtein.ComputeDistance(word, lower)
		if len(word) > 2 && len(lower) > 2 && (strings.Contains(lower, word) || strings.Contains(word, lower)) {
			distance = min(distance, 3) // "mutation" means mutation_rate, however many letters it lacks.
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}
