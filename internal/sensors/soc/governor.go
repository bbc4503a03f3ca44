package soc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const policies = "sys/devices/system/cpu/cpufreq/policy"

// Performance holds every core at its highest clock until restore is called.
// It needs root. If it fails, it leaves the governors as they were.
func Performance() (restore func() error, err error) { return performance("/") }

func performance(root string) (func() error, error) {
	files, _ := filepath.Glob(filepath.Join(root, policies+"*", "scaling_governor"))
	if len(files) == 0 {
		return nil, errors.New("this machine has no clock governor")
	}
	former := map[string][]byte{}
	restore := func() (err error) {
		for file, governor := range former {
			err = errors.Join(err, os.WriteFile(file, governor, 0o644))
		}
		return err
	}
	for _, file := range files {
		governor, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(file, []byte("performance\n"), 0o644)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("setting the clock governor: %w", err), restore())
		}
		former[file] = governor
	}
	return restore, nil
}
