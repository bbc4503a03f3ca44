// Package hwtest tries the product as a clinic gets it: the real command makes a
// real card, and QEMU boots it.
//
//	go test ./hwtest                   # on QEMU's quick, generic board
//	go test ./hwtest -board raspi4b    # on its Raspberry Pi 4
//	go test ./hwtest -v -artifacts     # keeps the screens that it captures
package hwtest
