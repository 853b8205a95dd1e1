// workload SECONDS: goroutines that compute, allocate and talk over a channel.
package main

import (
	"os"
	"sort"
	"strconv"
	"time"
)

//go:noinline
func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

//go:noinline
func sortWords() int {
	var words []string
	for i := 0; i < 5000; i++ {
		words = append(words, strconv.Itoa(i*7919%2003))
	}
	sort.Strings(words)
	return len(words)
}

//go:noinline
func worker(results chan<- int) {
	for {
		results <- fibonacci(25) + sortWords()
	}
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	results := make(chan int)
	for i := 0; i < 4; i++ {
		go worker(results)
	}
	for start, round := time.Now(), 0; round < 100 || time.Since(start).Seconds() < seconds; round++ {
		<-results
	}
}
