//go:build linux

package kubelet

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/test/dataplane/machine"
)

// files are the contents of a volume, by path.
type files map[string][]byte

type token struct {
	value   string
	renewAt time.Time
}

func (p *pod) dir() string { return "/var/lib/kubelet/pods/" + string(p.UID) }

func (p *pod) volumePath(volume corev1.Volume) string {
	if volume.HostPath != nil {
		return volume.HostPath.Path
	}
	return filepath.Join(p.dir(), "volumes", volume.Name)
}

// writeVolumes brings every volume on the host up to date.
func (p *pod) writeVolumes() error {
	p.volumesMu.Lock()
	defer p.volumesMu.Unlock()
	for _, volume := range p.Spec.Volumes {
		if err := p.writeVolume(volume); err != nil {
			return fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

func (p *pod) writeVolume(volume corev1.Volume) (err error) {
	var contents files
	var mode *int32
	host, dir := p.kubelet.Host, p.volumePath(volume)
	switch {
	case volume.HostPath != nil:
		return host.Do(func() error { return prepareHostPath(dir, ptr.Deref(volume.HostPath.Type, "")) })
	case volume.EmptyDir != nil:
		return host.Do(func() error { return errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o777)) })
	case volume.ConfigMap != nil:
		mode = volume.ConfigMap.DefaultMode
		contents, err = p.configMap(volume.ConfigMap.Name, volume.ConfigMap.Items, volume.ConfigMap.Optional)
	case volume.Secret != nil:
		mode = volume.Secret.DefaultMode
		contents, err = p.secret(volume.Secret)
	case volume.Projected != nil:
		mode = volume.Projected.DefaultMode
		contents, err = p.projected(volume.Projected.Sources)
	default:
		err = errors.New("the lab has no volumes of this kind")
	}
	if err != nil {
		return err
	}
	return host.Do(func() error { return contents.replace(dir, fs.FileMode(*mode)) })
}

func prepareHostPath(path string, kind corev1.HostPathType) error {
	info, err := os.Stat(path)
	switch {
	case err != nil && (kind == corev1.HostPathUnset || kind == corev1.HostPathDirectoryOrCreate):
		// With no type it is the runtime that makes a missing path, and always as a folder.
		return os.MkdirAll(path, 0o755)
	case err != nil && kind == corev1.HostPathFileOrCreate:
		return os.WriteFile(path, nil, 0o644)
	case err != nil:
		return err
	}
	want, checked := map[corev1.HostPathType]fs.FileMode{
		corev1.HostPathDirectory: fs.ModeDir, corev1.HostPathDirectoryOrCreate: fs.ModeDir,
		corev1.HostPathFile: 0, corev1.HostPathFileOrCreate: 0, corev1.HostPathSocket: fs.ModeSocket,
	}[kind]
	if checked && info.Mode().Type() != want {
		return fmt.Errorf("%s is not a %s", path, kind)
	}
	return nil
}

// replace leaves alone each file that is already right, so that nothing which watches it stirs.
func (f files) replace(dir string, mode fs.FileMode) error {
	err := os.MkdirAll(dir, 0o755)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if _, kept := f[entry.Name()]; !kept && !entry.IsDir() {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	for name, contents := range f {
		path := filepath.Join(dir, name)
		if old, unread := os.ReadFile(path); unread != nil || string(old) != string(contents) {
			err = errors.Join(err, machine.WriteFile(path, contents, mode))
		}
	}
	return err
}

func (f files) pick(items []corev1.KeyToPath, optional *bool) (files, error) {
	if len(items) == 0 {
		return f, nil
	}
	picked := files{}
	for _, item := range items {
		if contents, found := f[item.Key]; found {
			picked[item.Path] = contents
		} else if !ptr.Deref(optional, false) {
			return nil, fmt.Errorf("there is no key %s", item.Key)
		}
	}
	return picked, nil
}

func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return err
}

func (p *pod) configMap(name string, items []corev1.KeyToPath, optional *bool) (files, error) {
	source, err := p.kubelet.Client.CoreV1().ConfigMaps(p.Namespace).Get(p.life, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	contents := files{}
	maps.Copy(contents, source.BinaryData)
	for key, text := range source.Data {
		contents[key] = []byte(text)
	}
	return contents.pick(items, optional)
}

func (p *pod) secret(volume *corev1.SecretVolumeSource) (files, error) {
	source, err := p.kubelet.Client.CoreV1().Secrets(p.Namespace).Get(p.life, volume.SecretName, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, volume.Optional)
	}
	return files(source.Data).pick(volume.Items, volume.Optional)
}

func (p *pod) projected(sources []corev1.VolumeProjection) (files, error) {
	all := files{}
	for _, source := range sources {
		contents, err := p.projection(source)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, contents)
	}
	return all, nil
}

func (p *pod) projection(source corev1.VolumeProjection) (files, error) {
	switch {
	case source.ConfigMap != nil:
		return p.configMap(source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional)
	case source.ServiceAccountToken != nil:
		value, err := p.token(source.ServiceAccountToken)
		return files{source.ServiceAccountToken.Path: []byte(value)}, err
	case source.DownwardAPI != nil:
		contents := files{}
		for _, item := range source.DownwardAPI.Items {
			value, err := p.field(item.FieldRef)
			if err != nil {
				return nil, err
			}
			contents[item.Path] = []byte(value)
		}
		return contents, nil
	}
	return nil, errors.New("the lab has no projections of this kind")
}

// token returns one of the pod's ServiceAccount, good only while this pod exists.
func (p *pod) token(source *corev1.ServiceAccountTokenProjection) (string, error) {
	if held := p.tokens[source.Audience]; time.Now().Before(held.renewAt) {
		return held.value, nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: source.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: p.Name, UID: p.UID},
	}}
	if source.Audience != "" {
		request.Spec.Audiences = []string{source.Audience}
	}
	issued, err := p.kubelet.Client.CoreV1().ServiceAccounts(p.Namespace).CreateToken(p.life, p.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	p.tokens[source.Audience] = token{issued.Status.Token, time.Now().Add(time.Until(issued.Status.ExpirationTimestamp.Time) / 2)}
	return issued.Status.Token, nil
}
