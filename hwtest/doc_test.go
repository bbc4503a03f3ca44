// Package hwtest tries the product as a clinic gets it: the real command makes a
// real card, and QEMU boots it.
//
//	go test ./hwtest                                  # on QEMU's quick, generic board
//	go test ./hwtest -v -artifacts                    # keeps the screens that it captures
//	go test ./hwtest -run MainJob -board raspi4b      # on its Raspberry Pi 4
//	go test ./hwtest -timeout 0 -run Soak -cuts 100   # power cuts and pulled sticks
//	go test ./hwtest -timeout 0 -run Many -scans 1000 # a full stick in 256 MB
//	go test ./hwtest -run Released -released PROGRAM  # updates the card of an earlier release
//	go test ./hwtest -run '^$' -bench Boot            # power-on to ready, and the image's size
//	go test ./hwtest -run '^$' -bench Commands        # each command's time and memory; needs GNU time
//
// The tests share one workstation, pack and image, and run one at a time. A new
// one calls small(t).boot, and plugs in sticks from package rig.
package hwtest
