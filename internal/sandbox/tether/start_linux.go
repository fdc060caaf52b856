package tether

import (
	"cmp"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// lastingThread runs what it is sent. The kernel signals a child when the thread
// that started it ends, and any other thread may end before the process does.
var lastingThread = sync.OnceValue(func() chan<- func() {
	jobs := make(chan func())
	go func() {
		runtime.LockOSThread()
		for job := range jobs {
			job()
		}
	}()
	return jobs
})

// Start is cmd.Start for a program that the kernel kills when this process ends.
func Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error)
	lastingThread() <- func() { started <- cmd.Start() }
	return <-started
}
