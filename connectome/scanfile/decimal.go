package scanfile

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// padding is how many zero bytes must follow the text that is read here.
const padding = 32

var tens, fives, floatTens = powers[uint64](10, 19), powers[uint64](5, 27), powers[float64](10, 22)

// powers returns base⁰ to base^last, each of which T must hold exactly.
func powers[T uint64 | float64](base T, last int) (table [32]T) {
	table[0] = 1
	for i := range last {
		table[i+1] = table[i] * base
	}
	return table
}

// appendShortDecimals reads numbers such as -24.560342 from text[at:], with up
// to four digits before the mark and seven after, for as long as a separator
// follows each. It is the loop in which a C-PAC file spends its time.
func appendShortDecimals(values []float64, text []byte, at int, d dialect) ([]float64, int) {
	separators := uint64(d.separator) * eachByte
	zeros := '0'*eachByte&^0xff | uint64(d.point) // a fraction of zero, mark and all
	rest := text[at:]
	for len(rest) > padding {
		// The end is found apart from the digits, so that the processor can start on the next number.
		ends := zeroBytes(binary.LittleEndian.Uint64(rest[5:]) ^ separators)
		if ends == 0 {
			break
		}
		end := uint(bits.TrailingZeros64(ends))>>3&7 + 5
		var negative uint
		if rest[0] == '-' {
			negative = 1
		}
		negative &= 1
		whole := uint64(binary.LittleEndian.Uint32(rest[negative:]) ^ 0x30303030)
		n := uint(bits.TrailingZeros64((whole+0x76767676|whole)&0x80808080|1<<32)) >> 3 & 7
		places := end - negative - n - 1
		if n == 0 || places-1 >= 7 {
			break
		}
		fraction := (binary.LittleEndian.Uint64(rest[negative+n:]) ^ zeros) & fractionMasks[places&7]
		if nonDigits(fraction) != 0 || byte(fraction) != 0 {
			break
		}
		pairs := uint32(whole) * aligners[n] >> 8 & 0x00ff00ff
		digits := uint64(pairs*(100<<16+1)>>16)*1e7 + mergeDigits(fraction)
		values = append(values, float64(int64(digits))/divisors[negative])
		rest = rest[end+1:]
	}
	return values, len(text) - len(rest)
}

var (
	fractionMasks = [8]uint64{1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}
	// aligners[n] moves n digits to the end of four, and makes the first step of mergeDigits.
	aligners = [8]uint32{1: 1 << 24, 2: (10<<8 + 1) << 16, 3: (10<<8 + 1) << 8, 4: 10<<8 + 1}
	divisors = [2]float64{1e7, -1e7}
)

// zeroBytes sets the top bit of the first zero byte, and of none before it.
func zeroBytes(text uint64) uint64 { return (text - eachByte) &^ text & (0x80 * eachByte) }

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
	text ^= '0' * eachByte
	n = bits.TrailingZeros64(nonDigits(text)) >> 3
	return mergeDigits(text << uint(64-8*n)), n
}

const eachByte = 0x0101010101010101

// nonDigits sets the top bit of the first byte above 9, and of none before it.
func nonDigits(digits uint64) uint64 {
	return (digits + (0x80-10)*eachByte | digits) & (0x80 * eachByte)
}

// mergeDigits joins neighbouring bytes into numbers of two, then four, then eight digits.
func mergeDigits(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return digits * (10000<<32 + 1) >> 32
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
