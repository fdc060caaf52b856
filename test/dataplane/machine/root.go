//go:build linux

package machine

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func mount(source, target, kind string, flags uintptr, options string) func() error {
	return func() error {
		if err := unix.Mount(source, target, kind, flags, options); err != nil {
			return fmt.Errorf("mounting %s on %s: %w", source, target, err)
		}
		return nil
	}
}

func mountNew(kind, target, options string) func() error {
	return func() error {
		return inOrder(func() error { return os.MkdirAll(target, 0o755) }, mount(kind, target, kind, 0, options))
	}
}

// bind makes the target first, as a folder or a file.
func bind(source, target string, flags uintptr) func() error {
	return func() error {
		info, err := os.Stat(source)
		if err != nil {
			return err
		}
		create := func() error { return os.MkdirAll(target, 0o755) }
		if _, err := os.Stat(target); err == nil {
			create = func() error { return nil }
		} else if !info.IsDir() {
			create = func() error { return WriteFile(target, nil, 0o644) }
		}
		return inOrder(create, mount(source, target, "", unix.MS_BIND|flags, ""))
	}
}

func propagate(target string, how uintptr) func() error { return mount("", target, "", how, "") }

func makeReadOnly(target string) func() error {
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

// mountKernel gives a root its /dev and /sys. Of the real machine's, only the lab's own links can be written.
func mountKernel(root string) func() error {
	links := root + "/sys/devices/virtual/net"
	return func() error {
		return inOrder(
			mountNew("sysfs", root+"/sys", ""), bind(links, links, 0), makeReadOnly(root+"/sys"),
			mountNew("tmpfs", root+"/dev", "mode=755"), func() error { return makeDevices(root + "/dev") },
		)
	}
}

func makeDevices(dev string) error {
	if err := os.Mkdir(dev+"/net", 0o755); err != nil {
		return err
	}
	for name, number := range map[string]uint64{
		"null": unix.Mkdev(1, 3), "zero": unix.Mkdev(1, 5), "random": unix.Mkdev(1, 8), "urandom": unix.Mkdev(1, 9), "net/tun": unix.Mkdev(10, 200),
	} {
		path := filepath.Join(dev, name)
		if err := unix.Mknod(path, unix.S_IFCHR, int(number)); err != nil {
			return fmt.Errorf("making %s: %w", path, err)
		}
		if err := os.Chmod(path, 0o666); err != nil {
			return err
		}
	}
	return makeLinks(dev, map[string]string{"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"})
}

func makeLinks(dir string, targets map[string]string) error {
	for name, target := range targets {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// pivot makes a mount the thread's root, and lets go of the old one.
func pivot(root string) func() error {
	return func() error {
		return inOrder(
			func() error { return os.Chdir(root) },
			func() error { return os.NewSyscallError("pivot_root", unix.PivotRoot(".", ".")) },
			func() error { return os.NewSyscallError("umount", unix.Unmount(".", unix.MNT_DETACH)) },
			func() error { return os.Chdir("/") },
		)
	}
}

// WriteFile makes a file and its folders. A reader sees the old contents or the new.
func WriteFile(path string, contents []byte, mode os.FileMode) error {
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	return inOrder(
		func() error { return os.MkdirAll(filepath.Dir(path), 0o755) },
		func() error { return os.WriteFile(draft, contents, mode) },
		func() error { return os.Rename(draft, path) },
	)
}
