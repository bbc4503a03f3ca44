package scanfile

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// padding is how many zero bytes must follow the text that parseDecimal reads.
const padding = 16

var tens, fives, floatTens = powers[uint64](10, 19), powers[uint64](5, 27), powers[float64](10, 22)

// powers returns base⁰ to base^last, each of which T must hold exactly.
func powers[T uint64 | float64](base T, last int) (table [32]T) {
	table[0] = 1
	for i := range last {
		table[i+1] = table[i] * base
	}
	return table
}

// parseDecimal reads the number at text[at:], correctly rounded, and returns
// where it ends. It takes up to 19 digits with a modest exponent, which is
// nearly all that real files hold; for anything else, ok is false.
func parseDecimal(text []byte, at int, point byte) (value float64, end int, ok bool) {
	// Half of all values are negative, so a branch on the sign would be mispredicted.
	var negative uint64
	if text[at] == '-' {
		negative = 1
	}
	at += int(negative)
	digits, n := leadingDigits(binary.LittleEndian.Uint64(text[at:]))
	if n == 0 || n == 8 {
		return 0, 0, false
	}
	at += n
	places := 0
	if text[at] == point {
		at++
		for n = 8; n == 8; at, places = at+n, places+n {
			var more uint64
			if more, n = leadingDigits(binary.LittleEndian.Uint64(text[at:])); digits >= tens[(19-n)&31] {
				return 0, 0, false
			}
			digits = digits*tens[n&31] + more
		}
		if places == 0 {
			return 0, 0, false
		}
	}
	if text[at]|0x20 == 'e' {
		sign := text[at+1]
		exponent, n := leadingDigits(binary.LittleEndian.Uint64(text[at+2:]))
		if sign != '+' && sign != '-' || n == 0 || n == 8 {
			return 0, 0, false
		}
		places += int(exponent) * (int(sign) - ',') // the comma lies between + and -
		at += 2 + n
	}
	switch {
	case digits < 1<<53 && uint(places) <= 22:
		value = float64(int64(digits)) / floatTens[places] // exact operands, so one rounding
	case digits != 0 && uint(places) <= 27:
		value = divideExactly(digits, places)
	default:
		return 0, 0, false
	}
	return math.Float64frombits(math.Float64bits(value) | negative<<63), at, true
}

// leadingDigits returns the value and count of the digits that open eight bytes of text.
func leadingDigits(text uint64) (value uint64, n int) {
	const each = 0x0101010101010101
	text ^= '0' * each
	n = bits.TrailingZeros64(((text+(0x80-10)*each)|text)&(0x80*each)) >> 3
	text <<= uint(64 - 8*n)
	// Neighbours merge into numbers of two, then four, then eight digits.
	text = text * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	text = text * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return text * (10000<<32 + 1) >> 32, n
}

// divideExactly returns digits/10^places. The quotient has at least 63 bits and
// its last records any remainder, so converting it is the only rounding.
func divideExactly(digits uint64, places int) float64 {
	up, down := bits.LeadingZeros64(digits), bits.LeadingZeros64(fives[places])
	digits <<= up
	quotient, remainder := bits.Div64(digits>>1, digits<<63, fives[places]<<down)
	scale := math.Float64frombits(uint64(1023+down-up-places-62) << 52)
	return float64(int64(quotient>>1|quotient&1|min(remainder, 1))) * scale
}
