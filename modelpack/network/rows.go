package network

// Positions returns the number of places at which a filter with that many
// weights fits on the rows of the feature matrix.
func Positions(regions, weights int) int {
	return regions - weights/regions + 1
}

// Unfold writes a lower-triangle vector as the full symmetric matrix.
func Unfold[T any](matrix, vector []T, diagonal T, regions int) {
	for row := range regions {
		matrix[row*regions+row] = diagonal
		copy(matrix[row*regions:], vector[:row])
		for col, value := range vector[:row] {
			matrix[col*regions+row] = value
		}
		vector = vector[row:]
	}
}

// MaxPool finds each filter's greatest response and the first position that
// has it. responses has a row a position.
func MaxPool[T int32 | float32](greatest []T, winners []int32, responses []T) {
	filters := copy(greatest, responses)
	winners = winners[:filters]
	clear(winners)
	for position := 1; position < len(responses)/filters; position++ {
		for i, response := range responses[position*filters:][:filters] {
			if response > greatest[i] {
				greatest[i], winners[i] = response, int32(position)
			}
		}
	}
}
