package kernel

// Moments are the sums from which the correlation of x and y follows.
type Moments struct{ X, Y, XX, YY, XY float64 }

// Deviations are sums over d = x − centre, and over its size a = |d|.
type Deviations struct{ A, D, AA, DCentre, AY float64 }

// momentsRun is how many values are summed in float32 before float64 takes over.
const momentsRun = 4096

// SumMoments goes once over the length of x.
func SumMoments(x, y []float32) Moments {
	s := active.sumMoments(x, nil, y)
	return Moments{s[0], s[1], s[2], s[3], s[4]}
}

// SumDeviations goes once over the length of x.
func SumDeviations(x, centre, y []float32) Deviations {
	s := active.sumMoments(x, centre[:len(x):len(centre)], y)
	return Deviations{s[0], s[1], s[2], s[3], s[4]}
}

// sumMoments returns the fields of Deviations, or of Moments if centre is nil.
func (k *backend) sumMoments(x, centre, y []float32) (sums [5]float64) {
	y = y[:len(x):len(y)]
	n := k.widestPart(len(x))
	for from := 0; from < n; from += momentsRun {
		var about *float32
		if centre != nil {
			about = &centre[from]
		}
		var lanes [5][4]float32
		if run := min(momentsRun, n-from); k.wide {
			momentsWide(&lanes, &x[from], about, &y[from], run)
		} else {
			momentsSIMD(&lanes, &x[from], about, &y[from], run)
		}
		for i := range sums {
			sums[i] += float64(lanes[i][0] + lanes[i][1] + lanes[i][2] + lanes[i][3])
		}
	}
	for i := n; i < len(x); i++ {
		a, b := float64(x[i]), float64(y[i])
		second, partner := b, b
		if centre != nil {
			second, partner = float64(x[i]-centre[i]), float64(centre[i])
			a = max(second, -second)
		}
		sums = [...]float64{sums[0] + a, sums[1] + second, sums[2] + a*a, sums[3] + second*partner, sums[4] + a*b}
	}
	return sums
}
