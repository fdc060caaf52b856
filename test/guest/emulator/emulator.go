//go:build linux

// Package emulator runs a program as the first process of an emulated x86-64 guest, under Debian's kernel.
//
// The guest has the machine's /usr and /etc, read-only. Its only link is a tap in the caller's network namespace.
package emulator

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// InitPath is the name under which the guest runs Options.Init.
	InitPath = "/tools/init"
	// SharedPath is where the guest finds Options.Shared.
	SharedPath = "/mnt/shared"
	// Tap is the machine's end of the guest's only link.
	Tap = "guest"
	// Uplink is the guest's end of it.
	Uplink = "eth0"
)

// Random addresses would defeat the emulator's cache of translated code, and the rest of these only cost time.
const kernelArguments = "console=ttyS0 quiet panic=-1 norandmaps nokaslr mitigations=off init_on_alloc=0 audit=0 apparmor=0 cryptomgr.notests"

// Options describe a guest.
type Options struct {
	// Packages is the folder that hack/guest.sh prints.
	Packages string
	// Init is the program to run. The guest powers off if it ends.
	Init string
	// Shared is a folder that both sides can write. It gets the guest's console.log.
	Shared string
	// Disks are folders by name. The guest has a read-only copy of each at DiskPath, which is quicker than sharing.
	Disks map[string]string
	// Scratch is an empty folder for the disks' images.
	Scratch string
}

// DiskPath is where the guest finds one of Options.Disks.
func DiskPath(name string) string { return "/mnt/" + name }

// Guest is a running emulator.
type Guest struct {
	process *os.Process
	ended   chan struct{}
}

// Start returns as soon as the emulator runs. Only a process namespace ensures that it ends with the caller.
func Start(opts Options) (*Guest, error) {
	kernel, err := findKernel(opts.Packages)
	if err != nil {
		return nil, err
	}
	initrd := filepath.Join(opts.Scratch, "initrd")
	if err := kernel.writeInitrd(initrd, opts); err != nil {
		return nil, fmt.Errorf("making the initrd: %w", err)
	}
	usr := filepath.Join(opts.Packages, "emulator/usr")
	args := slices.Concat(
		[]string{
			// A processor without AVX is much quicker to emulate, and this one still has AES.
			"-accel", "tcg", "-cpu", "Westmere", "-smp", "2", "-m", "6G", "-nodefaults", "-display", "none", "-no-reboot",
			"-L", usr + "/share/seabios", "-L", usr + "/share/qemu",
			"-kernel", kernel.image, "-initrd", initrd, "-append", kernelArguments,
			"-serial", "file:" + filepath.Join(opts.Shared, "console.log"),
			"-netdev", "tap,id=link,script=no,downscript=no,ifname=" + Tap, "-device", "virtio-net-pci,netdev=link,romfile=",
		},
		share("usr", "/usr", "on"), share("etc", "/etc", "on"), share("kernel", kernel.root, "on"), share("shared", opts.Shared, "off"),
	)
	for _, name := range slices.Sorted(maps.Keys(opts.Disks)) {
		image := filepath.Join(opts.Scratch, name+".img")
		if err := makeDisk(image, opts.Disks[name]); err != nil {
			return nil, err
		}
		args = append(args, "-drive", "if=none,format=raw,readonly=on,id="+name+",file="+escaped(image),
			"-device", "virtio-blk-pci,drive="+name+",serial="+name)
	}
	cmd := exec.Command(usr+"/bin/qemu-system-x86_64", args...)
	cmd.Env, cmd.Stderr = []string{"LD_LIBRARY_PATH=" + usr + "/lib/x86_64-linux-gnu"}, os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &Guest{process: cmd.Process, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it has said why on standard error
		close(g.ended)
	}()
	return g, nil
}

// Ended is closed once the emulator is gone.
func (g *Guest) Ended() <-chan struct{} { return g.ended }

// Stop cuts the guest's power.
func (g *Guest) Stop() error {
	if err := g.process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-g.ended
	return nil
}

func share(tag, folder, readOnly string) []string {
	return []string{
		"-fsdev", "local,security_model=none,multidevs=remap,readonly=" + readOnly + ",id=" + tag + ",path=" + escaped(folder),
		"-device", "virtio-9p-pci,fsdev=" + tag + ",mount_tag=" + tag,
	}
}

// escaped keeps a comma in a path from ending an option.
func escaped(path string) string { return strings.ReplaceAll(path, ",", ",,") }

// makeDisk writes a sparse image, so its size costs nothing.
func makeDisk(image, folder string) error {
	_, err := output(exec.Command("/sbin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", folder, image, "8G"))
	return err
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w: %s", cmd, err, failure.Stderr)
	}
	return out, err
}
