package sandbox

import (
	"errors"
	"fmt"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cnoctl/cnoctl/internal/sandbox/proxy"
)

const contextName = "cnoctl-sandbox"

// ConfigFor returns credentials for a user, who may do only what RBAC grants.
func (s *Server) ConfigFor(user string, groups ...string) (*rest.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	added, err := s.plane.AddUser(envtest.User{Name: user, Groups: groups}, &rest.Config{QPS: -1, WarningHandler: rest.NoWarnings{}})
	if err != nil {
		return nil, fmt.Errorf("add user %s: %w", user, err)
	}
	return added.Config(), nil
}

// TrustClients has the server also accept the client certificates that an authority signs. It notices within moments.
func (s *Server) TrustClients(authorityPEM []byte) error {
	file, err := os.OpenFile(s.plane.APIServer.Configure().Get("client-ca-file").Get(nil)[0], os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(authorityPEM)
	return errors.Join(err, file.Close())
}

// KubeconfigFor is ConfigFor as a file, which lasts until Stop. It returns the path.
func (s *Server) KubeconfigFor(user string, groups ...string) (string, error) {
	config, err := s.ConfigFor(user, groups...)
	if err != nil {
		return "", err
	}
	return s.scratchKubeconfig(config)
}

// Proxy is a way to the API server on which writes can be seen and stopped.
type Proxy struct {
	*proxy.Proxy
	// Kubeconfig is the path of a file that leads through the proxy.
	Kubeconfig string
}

// Proxy starts a new proxy whose clients act as the administrator. It runs
// until it is closed or the server stops.
func (s *Server) Proxy() (*Proxy, error) { return s.ProxyFor("admin", "system:masters") }

// ProxyFor is Proxy for clients that act as the given user.
func (s *Server) ProxyFor(user string, groups ...string) (*Proxy, error) {
	upstream, err := s.ConfigFor(user, groups...)
	if err != nil {
		return nil, err
	}
	p, err := proxy.Start(upstream, s.Client.Scheme())
	if err != nil {
		return nil, err
	}
	s.onStop(func() error { p.Close(); return nil })
	path, err := s.scratchKubeconfig(p.Config)
	return &Proxy{Proxy: p, Kubeconfig: path}, err
}

func (s *Server) scratchKubeconfig(config *rest.Config) (string, error) {
	file, err := os.CreateTemp(s.scratch, "kubeconfig-")
	if err != nil {
		return "", err
	}
	if err := file.Close(); err != nil {
		return "", err
	}
	return file.Name(), writeKubeconfig(file.Name(), config)
}

// removeOldKubeconfig removes the file that a killed sandbox left, and refuses any other.
func removeOldKubeconfig(path string) error {
	old, err := clientcmd.LoadFromFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil || len(old.Clusters) != 1 || old.Clusters[contextName] == nil {
		return fmt.Errorf("%s exists and is not a sandbox's; remove it or choose another folder", path)
	}
	return os.Remove(path)
}

func writeKubeconfig(path string, config *rest.Config) error {
	const name = contextName
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken},
		},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
