package testenv

import "runtime"

// Allocated returns how many bytes f asks for in all. Unlike a peak, that does
// not depend on when the collector runs. Nothing else may run beside f.
func Allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
