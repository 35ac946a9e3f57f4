// Goroutines that only a signal can preempt, a nil dereference, collections and a child process.
package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

func dereference(pointer *int) (result any) {
	defer func() { result = recover() }()
	return *pointer
}

func main() {
	runtime.GOMAXPROCS(2)
	for i := 0; i < 2; i++ {
		go func() {
			for {
			}
		}()
	}
	time.Sleep(20 * time.Millisecond)

	var group sync.WaitGroup
	sizes := make([]int, 4)
	for i := range sizes {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			table := map[int]string{}
			for n := 0; n < 20000; n++ {
				table[n*(i+1)%9973] = fmt.Sprint(n)
			}
			runtime.GC()
			sizes[i] = len(table)
		}(i)
	}
	group.Wait()
	output, err := exec.Command("echo", "child").Output()
	fmt.Println(sizes, dereference(nil), string(output), err)
}
