// Package version names the software that made a result. Call String.
package version

import (
	"runtime/debug"
	"sync"
)

// linked is set by builds that have no version control to ask:
//
//	-ldflags=-X=github.com/boldbox/boldbox/internal/version.linked=v1.2.3
var linked string

// String returns the release, or a pseudo-version that ends in the commit, or
// "devel" for a build that recorded neither, as under go run.
func String() string { return version() }

var version = sync.OnceValue(func() string {
	if linked != "" {
		return linked
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
})
