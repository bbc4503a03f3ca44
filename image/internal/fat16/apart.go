package fat16

import "errors"

// RegionSize is an SD card's usual allocation unit, and so a whole number of its
// flash pages and of the kernel's.
const RegionSize = 4 << 20

// A region is the volume's last aligned stretch of the disk, which holds one file.
type region struct {
	name    string
	offset  int // in the volume
	cluster uint16
	data    []byte
}

func lastRegion(v Volume, dataStart int) (region, error) {
	offset := int((v.Start+v.Size)/RegionSize*RegionSize - RegionSize - v.Start)
	if offset < dataStart || (offset-dataStart)%clusterSize != 0 {
		return region{}, errors.New("the volume has no aligned region to spare")
	}
	return region{name: v.Apart, offset: offset, cluster: uint16(firstCluster + (offset-dataStart)/clusterSize)}, nil
}

// keep takes the region's file, and returns its entry.
func (r *region) keep(data []byte, alias string) ([]byte, error) {
	if len(data) == 0 || len(data) > clusterSize {
		return nil, errors.New(r.name + " must take one cluster")
	}
	r.data = data
	return shortEntry(alias, attrFile, r.cluster, len(data)), nil
}
