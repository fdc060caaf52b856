//go:build linux

package machine

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Path is the PATH of every process on a host or in a container.
const Path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"

// borrowedSettings is all that a root gets of the real machine's /etc.
var borrowedSettings = []string{
	"alternatives", "ethertypes", "group", "iproute2", "ld.so.cache", "nsswitch.conf", "passwd", "protocols", "services", "ssl/openssl.cnf",
}

// nftWrapper is for nft before 1.0.7, which wants the family named in "snat to" where later ones infer it.
const nftWrapper = `#!/bin/bash
[[ " $* " == *" -f - "* ]] || exec /usr/sbin/nft "$@"
sed -E 's/\b([sd]nat) to (ip6?) /\1 \2 to \2 /' | /usr/sbin/nft "$@"
`

// makeImage fills a new folder with all of a root but the programs, which come from programFolders.
func makeImage(dir string, layers []string) error {
	for _, folder := range []string{"etc/ssl", "proc", "root", "run", "tmp", "var/lib", "var/log", "var/tmp", "var/usrlocal"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	for _, name := range borrowedSettings {
		if _, err := os.Stat("/etc/" + name); err != nil {
			continue // not every distribution has each
		}
		if err := copyTree("/etc/"+name, filepath.Join(dir, "etc", name)); err != nil {
			return err
		}
	}
	for _, layer := range slices.Backward(layers) {
		if _, err := os.Stat(layer + "/etc"); err != nil {
			continue
		}
		if err := copyTree(layer+"/etc", dir+"/etc"); err != nil {
			return err
		}
	}
	return inOrder(
		func() error { return os.Chmod(dir+"/tmp", os.ModeSticky|0o777) },
		func() error {
			return WriteFile(dir+"/etc/hosts", []byte("127.0.0.1 localhost\n::1 localhost\n"), 0o644)
		},
		func() error { return WriteFile(dir+"/etc/os-release", []byte("ID=lab\n"), 0o644) },
		func() error { return WriteFile(dir+"/etc/resolv.conf", nil, 0o644) },
		func() error { return WriteFile(dir+"/usr/local/sbin/nft", []byte(nftWrapper), 0o755) },
		func() error {
			// The links are relative, so that they lead nowhere outside a root that is being built.
			return makeLinks(dir, map[string]string{"bin": "usr/bin", "sbin": "usr/sbin", "lib": "usr/lib", "lib64": "usr/lib64", "var/run": "../run"})
		},
	)
}

// programFolders lists what makes up /usr, topmost first.
func programFolders(image string, layers []string) []string {
	folders := []string{image + "/usr"}
	for _, layer := range layers {
		if _, err := os.Stat(layer + "/usr"); err == nil {
			folders = append(folders, layer+"/usr")
		}
	}
	return append(folders, "/usr")
}

func copyTree(from, to string) error {
	if output, err := exec.Command("cp", "--archive", "--no-target-directory", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("copying %s: %w: %s", from, err, output)
	}
	return nil
}
