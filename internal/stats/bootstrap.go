package stats

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Resampling says how to make a percentile interval. Its zero value means
// 10,000 resamples and the 95% level.
type Resampling struct {
	Resamples int
	Level     float64
}

// blockSize resamples share a generator. Changing it changes every interval.
const blockSize = 250

// sampler draws indexes.
type sampler struct{ pcg rand.PCG }

// seed starts the stream of one block.
func (s *sampler) seed(block int) {
	// Neighbouring states give related streams, so scatter them first.
	s.pcg.Seed(0, uint64(block))
	s.pcg.Seed(s.pcg.Uint64(), s.pcg.Uint64())
}

// index draws one number below n.
func (s *sampler) index(n int) int {
	i, _ := bits.Mul64(s.pcg.Uint64(), uint64(n))
	return int(i)
}

// mean returns the mean of one resample of x.
func (s *sampler) mean(x []float64) float64 {
	sum := 0.0
	for range x {
		sum += x[s.index(len(x))]
	}
	return sum / float64(len(x))
}

// stratifiedMean returns the mean of task means, with runs redrawn in each task.
func (s *sampler) stratifiedMean(tasks [][]float64) float64 {
	sum := 0.0
	for _, runs := range tasks {
		sum += s.mean(runs)
	}
	return sum / float64(len(tasks))
}

// A statistic draws one resample and writes what it measures to out.
type statistic func(s *sampler, out []float64)

// draw returns, for each of width measures, its value in every resample. Each
// worker calls start once, so a statistic may keep scratch space.
func (r Resampling) draw(width int, start func() statistic) [][]float64 {
	n := cmp.Or(r.Resamples, 10_000)
	columns := make([][]float64, width)
	for i := range columns {
		columns[i] = make([]float64, n)
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			// Spare capacity keeps workers off each other's cache lines.
			measure, out := start(), make([]float64, width, width+16)
			var own struct {
				sampler
				_ [112]byte
			}
			for block := int(next.Add(1) - 1); block*blockSize < n; block = int(next.Add(1) - 1) {
				own.seed(block)
				for i := block * blockSize; i < min(n, (block+1)*blockSize); i++ {
					measure(&own.sampler, out)
					for c, v := range out {
						columns[c][i] = v
					}
				}
			}
		})
	}
	workers.Wait()
	return columns
}

// intervals returns each measure's percentile interval over the resamples in
// which it is defined.
func (r Resampling) intervals(width int, start func() statistic) []Interval {
	tail := float64((1 - cmp.Or(r.Level, 0.95)) / 2)
	intervals := make([]Interval, width)
	var sorters sync.WaitGroup
	for i, values := range r.draw(width, start) {
		sorters.Go(func() {
			values = slices.DeleteFunc(values, math.IsNaN)
			slices.Sort(values)
			intervals[i] = Interval{Number(sortedQuantile(values, tail)), Number(sortedQuantile(values, 1-tail))}
		})
	}
	sorters.Wait()
	return intervals
}

// estimate serves a single measure that needs no scratch space.
func (r Resampling) estimate(value float64, measure func(*sampler) float64) Estimate {
	return Estimate{Number(value), r.intervals(1, func() statistic {
		return func(s *sampler, out []float64) { out[0] = measure(s) }
	})[0]}
}

// BootstrapMean estimates the mean of task means, redrawing runs within each
// task. One task gives the plain bootstrap, and [Differences] the paired one.
func BootstrapMean(tasks [][]float64, r Resampling) Estimate {
	return r.estimate(Mean(Means(tasks)), func(s *sampler) float64 { return s.stratifiedMean(tasks) })
}

// BootstrapDifference estimates the mean of x's task means less that of y's,
// redrawing the two independently.
func BootstrapDifference(x, y [][]float64, r Resampling) Estimate {
	return r.estimate(difference(Mean(Means(x)), Mean(Means(y))), func(s *sampler) float64 {
		return s.stratifiedMean(x) - s.stratifiedMean(y)
	})
}

// BootstrapNested estimates the mean of seed means, redrawing seeds and then the
// episodes within each drawn seed.
func BootstrapNested(seeds [][]float64, r Resampling) Estimate {
	return r.estimate(Mean(Means(seeds)), func(s *sampler) float64 {
		sum := 0.0
		for range seeds {
			sum += s.mean(seeds[s.index(len(seeds))])
		}
		return sum / float64(len(seeds))
	})
}
