package operator

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// reviewsPerSecond limits the API requests that clients of the metrics port can cause.
const reviewsPerSecond = 20

// tlsOptions read the certificate at each handshake: the service CA issues it only
// once there is a pod network, and renews it in place.
func tlsOptions(dir string) []func(*tls.Config) {
	return []func(*tls.Config){func(config *tls.Config) {
		config.NextProtos = []string{"http/1.1"}
		// Go's defaults for TLS 1.2 include CBC suites, which security scans flag.
		config.CipherSuites = []uint16{
			tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
			tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
		}
		config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
			return &pair, err
		}
	}}
}

// onlyAuthorized serves clients whose token may get the path. controller-runtime's
// filter does the same, but would bring all of k8s.io/apiserver for two requests.
func onlyAuthorized(config *rest.Config, log logr.Logger, serve http.Handler) (http.Handler, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = reviewsPerSecond, reviewsPerSecond
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, err := review(api, r)
		if err != nil {
			log.Error(err, "checking who asks for metrics")
		}
		if code != http.StatusOK {
			http.Error(w, http.StatusText(code), code)
			return
		}
		serve.ServeHTTP(w, r)
	}), nil
}

// review returns the HTTP status that a request deserves.
func review(api kubernetes.Interface, r *http.Request) (int, error) {
	words := strings.Fields(r.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return http.StatusUnauthorized, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), scrapePatience)
	defer cancel()
	token := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: words[1]}}
	token, err := api.AuthenticationV1().TokenReviews().Create(ctx, token, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable, fmt.Errorf("reviewing the token: %w", err)
	}
	if !token.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := token.Status.User
	access := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: r.URL.Path},
	}}
	// OpenShift keeps a token's scopes here.
	for key, values := range user.Extra {
		access.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	access, err = api.AuthorizationV1().SubjectAccessReviews().Create(ctx, access, metav1.CreateOptions{})
	if err != nil {
		return http.StatusServiceUnavailable, fmt.Errorf("reviewing the rights of %s: %w", user.Username, err)
	}
	if !access.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
