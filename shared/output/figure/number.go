package figure

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	plainDigits  = "-0123456789"
	superscripts = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
)

// Number writes x as a journal would, to at most so many significant digits: 12,300 or 4.6×10⁻⁹.
func Number(x float64, digits int) string {
	switch {
	case math.IsNaN(x):
		return "–"
	case x < 0:
		return "−" + Number(-x, digits)
	case math.IsInf(x, 0):
		return "∞"
	case x == 0:
		return "0"
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', digits-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	if exponent < -3 || exponent > 6 {
		if strings.Contains(mantissa, ".") {
			mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
		}
		if mantissa == "1" {
			return powerOfTen(exponent)
		}
		return mantissa + "×" + powerOfTen(exponent)
	}
	rounded, _ := strconv.ParseFloat(mantissa+"e"+power, 64)
	whole, fraction, point := strings.Cut(strconv.FormatFloat(rounded, 'f', -1, 64), ".")
	if point {
		return group(whole) + "." + fraction
	}
	return group(whole)
}

// Count writes a whole number in full.
func Count[T int | int64](n T) string { return group(strconv.FormatInt(int64(n), 10)) }

func group(digits string) string {
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func powerOfTen(exponent int) string {
	return "10" + translate(strconv.Itoa(exponent), plainDigits, superscripts)
}

func translate(text, from, to string) string {
	sources, targets := []rune(from), []rune(to)
	return strings.Map(func(c rune) rune { return targets[slices.Index(sources, c)] }, text)
}

var superscript = regexp.MustCompile("[" + superscripts + "]+")

// raise sets superscripts in the font's own digits, as few fonts have matching ones for all ten.
func raise(escaped string, size float64) string {
	return superscript.ReplaceAllStringFunc(escaped, func(run string) string {
		return fmt.Sprintf(`<tspan baseline-shift="%.1f" font-size="%.1f">%s</tspan>`, 0.38*size, 0.75*size,
			translate(run, superscripts, "−0123456789"))
	})
}
