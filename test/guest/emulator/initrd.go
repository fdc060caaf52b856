//go:build linux

package emulator

import (
	_ "embed" // the script
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed init.sh
var initScript []byte

// bootModules reach the disks, the shared folders and the link.
var bootModules = []string{"virtio_pci", "virtio_blk", "virtio_net", "9pnet_virtio", "9p", "ext4"}

// kernel is an unpacked package of Debian's, with kmod beside it.
type kernel struct{ root, image, release string }

func findKernel(packages string) (kernel, error) {
	root := filepath.Join(packages, "kernel")
	releases, err := os.ReadDir(filepath.Join(root, "usr/lib/modules"))
	if err != nil || len(releases) != 1 {
		return kernel{}, fmt.Errorf("%s does not hold one kernel; remove that folder, and run hack/guest.sh", packages)
	}
	release := releases[0].Name()
	return kernel{root: root, image: filepath.Join(root, "boot/vmlinuz-"+release), release: release}, nil
}

// moduleFiles lists the boot modules and what they need, in the order of loading.
func (k kernel) moduleFiles() (files []string, err error) {
	args := []string{"modprobe", "--dirname", k.root + "/usr", "--set-version", k.release, "--show-depends", "--all"}
	listing, err := output(&exec.Cmd{
		Path: k.root + "/usr/bin/kmod", Args: append(args, bootModules...),
		Env: []string{"LD_LIBRARY_PATH=" + k.root + "/usr/lib/x86_64-linux-gnu"},
	})
	for line := range strings.Lines(string(listing)) {
		if file, isModule := strings.CutPrefix(strings.TrimSpace(line), "insmod "); isModule && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files, err
}

func (k kernel) writeInitrd(initrd string, opts Options) error {
	modules, err := k.moduleFiles()
	if err != nil {
		return err
	}
	busybox, tree := filepath.Join(opts.Packages, "emulator/usr/bin/busybox"), initrd+".d"
	sources := map[string]string{"busybox": busybox, "program": opts.Init}
	for i, module := range modules {
		sources[fmt.Sprintf("%02d.ko", i)] = module
	}
	if err := os.Mkdir(tree, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(tree, "init"), initScript, 0o755); err != nil {
		return err
	}
	names := "init\n"
	for name, source := range sources {
		contents, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(tree, name), contents, 0o755); err != nil {
			return err
		}
		names += name + "\n"
	}
	pack := exec.Command(busybox, "cpio", "-o", "-H", "newc", "-F", initrd)
	pack.Dir, pack.Stdin = tree, strings.NewReader(names)
	_, err = output(pack)
	return err
}
