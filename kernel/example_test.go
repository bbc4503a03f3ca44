package kernel_test

import (
	"fmt"

	"github.com/boldbox/boldbox/kernel"
)

func ExampleMul() {
	a, product := kernel.NewMatrix(2, 3, []float32{1, 2, 3, 4, 5, 6}), kernel.NewMatrix(2, 2, nil)
	kernel.Mul(product, a, a.T())
	fmt.Println(product.Data)
	// Output: [14 32 32 77]
}

func ExampleDense() {
	layer := kernel.Dense{Inputs: 3, Outputs: 2, Weights: []int8{1, 2, 3, -1, 0, 1}, Bias: []int32{10, 0}}
	sums := make([]int32, layer.Outputs)
	layer.Accumulate(sums, []int8{4, 5, 6}, 1)
	fmt.Println(sums)
	// Output: [42 2]
}
