//go:build linux

package rig

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
)

// Speed limits a disk's transfers a second. Zero is no limit.
type Speed struct{ ReadBytes, Writes int }

func (s Speed) limits() object { return object{"bps-read": s.ReadBytes, "iops-write": s.Writes} }

func limitName(node string) string { return node + "-speed" }

// Traffic is what a disk has served since it was plugged in or switched on.
type Traffic struct {
	ReadBytes int `json:"rd_bytes"`
	Writes    int `json:"wr_operations"`
}

const cardNode = "card"

// disk returns QEMU's options for an image with a speed limit.
func disk(node, path string, readOnly bool, speed Speed) (limit, options object) {
	limit = object{"qom-type": "throttle-group", "id": limitName(node), "limits": speed.limits()}
	return limit, object{
		"node-name": node, "driver": "throttle", "throttle-group": limit["id"], "read-only": readOnly,
		// What QEMU has written survives its death, so the host need not flush.
		"file": object{"driver": "file", "filename": path, "cache": object{"no-flush": true}},
	}
}

func (d *Device) cardArguments(card string, speed Speed) []string {
	limit, options := disk(cardNode, card, false, speed)
	limitText, err := json.Marshal(limit)
	check(d.tb, err)
	optionsText, err := json.Marshal(options)
	check(d.tb, err)
	return []string{"-object", string(limitText), "-blockdev", string(optionsText)}
}

var insertions atomic.Int64

// Plug inserts a stick.
func (d *Device) Plug(s *Stick) {
	d.tb.Helper()
	s.id = fmt.Sprint("stick", insertions.Add(1))
	limit, options := disk(s.id, s.Path, s.ReadOnly, s.Speed)
	d.execute("object-add", limit)
	d.execute("blockdev-add", options)
	d.execute("device_add", object{"driver": "usb-storage", "id": s.id, "drive": s.id, "removable": true})
}

// Jam makes a stick that is plugged in stop answering reads.
func (d *Device) Jam(s *Stick) {
	d.tb.Helper()
	d.execute("qom-set", object{"path": limitName(s.id), "property": "limits", "value": Speed{ReadBytes: 1}.limits()})
}

// Pull takes a stick out without warning.
func (d *Device) Pull(s *Stick) {
	d.tb.Helper()
	// A pause ends the transfer under way; QEMU can crash if one outlives its device.
	d.execute("stop", object{})
	d.execute("device_del", object{"id": s.id})
	d.execute("cont", object{})
	d.Until("QEMU lets go of the stick", func() bool {
		_, err := d.try("blockdev-del", object{"node-name": s.id})
		return err == nil
	})
}

// Traffic returns the counts of a stick that is plugged in, or the card's for nil.
func (d *Device) Traffic(s *Stick) Traffic {
	d.tb.Helper()
	node := cardNode
	if s != nil {
		node = s.id
	}
	var disks []struct {
		Node  string `json:"node-name"`
		Stats Traffic
	}
	check(d.tb, json.Unmarshal(d.execute("query-blockstats", object{}), &disks))
	for _, disk := range disks {
		if disk.Node == node {
			return disk.Stats
		}
	}
	d.tb.Fatalf("QEMU has no disk %s", node)
	return Traffic{}
}
