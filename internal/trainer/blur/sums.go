package blur

import (
	"encoding/binary"
	"math"
)

// Add adds normal noise to the values. It is the same for the same purpose, whatever they are.
func (n *Noise) Add(purpose string, values []float64, deviation float64) {
	if n == nil {
		return
	}
	random := n.random(purpose)
	for i := range values {
		values[i] += deviation * random.NormFloat64()
	}
}

// Fresh returns a Noise that is fresh for each signal. A signal that is asked for twice gets no second draw.
func (n *Noise) Fresh(signal []float64) *Noise {
	context := make([]byte, 0, 4*len(signal))
	for _, value := range signal {
		context = binary.LittleEndian.AppendUint32(context, math.Float32bits(float32(value)))
	}
	return n.With(context)
}

// Count blurs a count of people, and keeps it from falling under least.
func (n *Noise) Count(purpose string, exact, least int) int {
	if n == nil {
		return exact
	}
	return count(n.random(purpose), exact, least)
}
