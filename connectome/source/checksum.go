package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"hash/maphash"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
)

// A Hashing says when a [Checksum] is worked out. What cannot be read twice,
// such as a pipe, is always hashed while it is read.
type Hashing int

// The times to hash.
const (
	// WhileReading takes the least work in all, but the scan waits for it.
	WhileReading Hashing = iota
	// OnSpareCore starts a second reading along with the first.
	OnSpareCore
	// Afterwards leaves the second reading to [Checksum.Sum]. A large file
	// may get another core at once, while the system still has it in its cache.
	Afterwards
)

const largeFile = 16 << 20

// largeTurn lets one large file at a time take a core from scoring.
var largeTurn = make(chan struct{}, 1)

// A Checksum takes one file's SHA-256 once, however many packs read the file.
//
// A Pi 4 has no instructions for that, and hashes more slowly than it parses,
// so the file can be read a second time for it. That keeps no copy in memory.
// Each reading gets a quick keyed digest, which shows whether both saw the same bytes.
type Checksum struct {
	ctx  context.Context
	when Hashing

	reading digester
	inline  hash.Hash // nil unless this reading is the one that is hashed
	whole   bool      // whether the last reading reached the end
	// first is the digest of the first whole reading, which any other must repeat.
	first *digest

	reread    func(io.Writer) error
	started   sync.Once
	done      chan struct{} // closed once sum and summed are final
	sum       string
	summed    digest
	abandoned atomic.Bool
}

// NewChecksum returns a Checksum for a [Reader] to fill. It reads nothing once ctx has ended.
func NewChecksum(ctx context.Context, when Hashing) *Checksum {
	return &Checksum{ctx: ctx, when: when, done: make(chan struct{})}
}

// restart begins a reading of about size bytes. reread, if not nil, writes them again.
func (c *Checksum) restart(size int64, reread func(io.Writer) error) {
	c.whole = false
	if c.reread == nil && c.first == nil && reread != nil && c.when != WhileReading {
		if c.reread = reread; c.when == OnSpareCore {
			c.start(func() {})
		} else if size >= largeFile && runtime.GOMAXPROCS(0) > 1 {
			select {
			case largeTurn <- struct{}{}:
				c.start(func() { <-largeTurn })
			default:
			}
		}
	}
	if c.inline = nil; c.reread == nil && c.first == nil {
		c.inline = sha256.New()
	}
	c.reading.reset(c.inline)
}

// Write takes the bytes that are being scored, and never fails.
func (c *Checksum) Write(p []byte) (int, error) { return c.reading.Write(p) }

// finish is called at the end of the file.
func (c *Checksum) finish() {
	if c.first == nil {
		c.first = new(c.reading.digest())
	}
	if c.whole = *c.first == c.reading.digest(); c.inline != nil {
		c.started.Do(func() { c.settle(c.inline.Sum(nil), *c.first) })
	}
}

// settle takes no sum if the work failed.
func (c *Checksum) settle(sum []byte, of digest) {
	c.sum, c.summed = hex.EncodeToString(sum), of
	close(c.done)
}

// start has a goroutine of its own read the file, so that a stalled drive holds no caller.
func (c *Checksum) start(after func()) {
	c.started.Do(func() {
		go func() {
			sha := sha256.New()
			seen := c.readAgain(sha)
			after()
			c.settle(sha.Sum(nil), seen)
		}()
	})
}

// readAgain copies the file to dst. If that fails, its digest is like no other.
func (c *Checksum) readAgain(dst io.Writer) (seen digest) {
	defer func() { _ = recover() }() // the first reading meets the same fault, and reports it
	seen = digest{size: -1}
	second := &secondReading{checksum: c}
	if second.reset(dst); c.ctx.Err() == nil && c.reread(second) == nil {
		seen = second.digest()
	}
	return seen
}

// Whole reports whether the last reading reached the end, and found what any earlier one did.
func (c *Checksum) Whole() bool { return c.whole }

// Sum waits for the SHA-256 of the first whole reading, in hexadecimal. It is
// empty if there was none, or if the file then changed or could not be read again.
// Once the readings are over, any goroutine may call it.
func (c *Checksum) Sum() string {
	if c.first == nil {
		return ""
	}
	if c.start(func() {}); !c.wait() || c.summed != *c.first {
		return ""
	}
	return c.sum
}

// Abandon stops the work on a sum that is not wanted, and waits until its file is closed.
func (c *Checksum) Abandon() {
	c.abandoned.Store(true)
	c.started.Do(func() { c.settle(nil, digest{}) })
	c.wait()
}

func (c *Checksum) wait() (done bool) {
	select {
	case <-c.done:
		return true
	case <-c.ctx.Done():
		return false
	}
}

type secondReading struct {
	digester
	checksum *Checksum
}

func (s *secondReading) Write(p []byte) (int, error) {
	if s.checksum.abandoned.Load() || s.checksum.ctx.Err() != nil {
		return 0, context.Canceled
	}
	return s.digester.Write(p)
}

// A digest tells two readings of a file apart. Its key is new in every process.
type digest struct {
	size  int64
	keyed uint64
}

var digestKey = maphash.MakeSeed()

type digester struct {
	size  int64
	keyed maphash.Hash
	also  io.Writer // nil if this reading is only compared
}

func (d *digester) reset(also io.Writer) {
	d.size, d.also = 0, also
	d.keyed.SetSeed(digestKey)
}

func (d *digester) Write(p []byte) (int, error) {
	if d.size += int64(len(p)); d.also != nil {
		if n, err := d.also.Write(p); err != nil {
			return n, err
		}
	}
	return d.keyed.Write(p)
}

func (d *digester) digest() digest { return digest{d.size, d.keyed.Sum64()} }
