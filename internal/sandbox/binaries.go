package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const kubernetesVersion = "1.34"

// Binaries are the paths of the two server programs.
type Binaries struct{ APIServer, Etcd string }

// EnsureBinaries finds kube-apiserver and etcd in assets, on PATH or in the
// user's cache. If they are missing it installs them there, and says so on log.
func EnsureBinaries(ctx context.Context, assets string, log io.Writer) (Binaries, error) {
	if assets != "" {
		if found, ok := binariesIn(assets); ok {
			return found, nil
		}
	}
	if found, ok := binariesIn(""); ok {
		return found, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Binaries{}, fmt.Errorf("find a place for kube-apiserver and etcd: %w", err)
	}
	dir := filepath.Join(cache, "cnoctl", "kubernetes-"+kubernetesVersion)
	bin := filepath.Join(dir, "bin")
	if found, ok := binariesIn(bin); ok {
		return found, nil
	}
	if log != nil {
		if _, err := fmt.Fprintf(log, "installing kube-apiserver %s and etcd into %s\n", kubernetesVersion, dir); err != nil {
			return Binaries{}, err
		}
	}
	err = install(ctx, dir)
	// Another process may have won the race to install them.
	if found, ok := binariesIn(bin); ok {
		return found, nil
	}
	return Binaries{}, errors.Join(errors.New("cannot install kube-apiserver and etcd; put them on PATH or in $KUBEBUILDER_ASSETS"), err)
}

// binariesIn searches PATH if dir is empty.
func binariesIn(dir string) (Binaries, bool) {
	if dir != "" && !filepath.IsAbs(dir) {
		abs, err := filepath.Abs(dir)
		if err != nil {
			return Binaries{}, false
		}
		dir = abs
	}
	apiServer, errAPIServer := exec.LookPath(filepath.Join(dir, "kube-apiserver"))
	etcd, errEtcd := exec.LookPath(filepath.Join(dir, "etcd"))
	return Binaries{APIServer: apiServer, Etcd: etcd}, errAPIServer == nil && errEtcd == nil
}

// install fills a folder beside dir and then renames it, so that an interrupted
// install is never taken for a finished one.
func install(ctx context.Context, dir string) (err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "installing-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	prefix := filepath.Join(scratch, "prefix")
	if micromamba, lookErr := exec.LookPath("micromamba"); lookErr == nil {
		out, err := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", "kubernetes-server="+kubernetesVersion, "etcd").CombinedOutput()
		if err != nil {
			return fmt.Errorf("micromamba: %w: %s", err, out)
		}
	} else if err := download(scratch, prefix); err != nil {
		return err
	}
	return os.Rename(prefix, dir)
}

// download starts and stops a server, because envtest downloads only then.
func download(scratch, prefix string) error {
	env := &envtest.Environment{
		UseExistingCluster: new(false), BinaryAssetsDirectory: scratch,
		DownloadBinaryAssets: true, DownloadBinaryAssetsVersion: "v" + kubernetesVersion + ".1",
	}
	_, err := env.Start()
	if err := errors.Join(err, env.Stop(), os.Mkdir(prefix, 0o755)); err != nil {
		return err
	}
	return os.Rename(filepath.Dir(env.ControlPlane.Etcd.Path), filepath.Join(prefix, "bin"))
}
