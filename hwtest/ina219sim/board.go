package ina219sim

// BoardVolts is the supply of a made-up board, whose current follows the use of its cores.
const BoardVolts = 5.1

// BoardAmps is that board's current while a share of its cores is busy.
func BoardAmps(busy float64) float64 { return 0.5 + 0.6*min(max(busy, 0), 1) }
