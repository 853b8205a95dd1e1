// Writes cpu.pb.gz and heap.pb.gz through Go's own profiler.
package main

import (
	"encoding/json"
	"os"
	"runtime"
	"runtime/pprof"
	"sort"
	"time"
)

var kept [][]byte

func mix(x uint64) uint64 { return (x ^ x>>31) * 0x9e3779b97f4a7c15 }

//go:noinline
func hash(rounds int) (x uint64) {
	for i := 0; i < rounds; i++ {
		x = mix(x + uint64(i))
	}
	return x
}

func encode() {
	numbers := make([]int, 20000)
	for i := range numbers {
		numbers[i] = int(hash(i % 200))
	}
	sort.Ints(numbers)
	text, _ := json.Marshal(numbers)
	kept = append(kept, text)
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	pprof.StartCPUProfile(create("cpu.pb.gz"))
	for i, start := 0, time.Now(); i < 60 || time.Since(start) < time.Second; i++ {
		encode()
	}
	pprof.StopCPUProfile()
	runtime.GC()
	pprof.WriteHeapProfile(create("heap.pb.gz"))
}
