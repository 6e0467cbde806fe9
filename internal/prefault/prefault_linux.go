package prefault

import (
	"runtime"
	"syscall"
	"unsafe"
)

const (
	populateWrite = 23 // MADV_POPULATE_WRITE, which changes no byte of the memory
	startingHeap  = 6 << 20
	stride        = 128 << 10
	maxRefusals   = 20
)

// frontier is too big for a size class, so it begins a page at the end of the heap.
var frontier *[40 << 10]byte

func init() {
	if runtime.GOMAXPROCS(0) > 1 {
		frontier = new([40 << 10]byte)
		go populate(uintptr(unsafe.Pointer(frontier)))
	}
}

// populate ends by itself within some 20 ms. It is refused where the runtime has yet
// to map the heap, and everywhere before Linux 5.14.
func populate(from uintptr) {
	for next, refusals := from, 0; next < from+startingHeap && refusals < maxRefusals; {
		if _, _, err := syscall.Syscall(syscall.SYS_MADVISE, next, stride, populateWrite); err == 0 {
			next += stride
		} else {
			refusals++
			_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 1e6}, nil)
		}
	}
}
