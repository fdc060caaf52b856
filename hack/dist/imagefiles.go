package main

import (
	"encoding/pem"
	"io/fs"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	// authoritiesFile is where the operator, and Go's TLS, look for the public CAs.
	authoritiesFile    = "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
	authoritiesPackage = "golang.org/x/crypto/x509roots/fallback/bundle"
)

// imageFiles is all that the image holds. The programs are static and carry the time zones, and no pod runs a shell.
func imageFiles(programs, licenses tree) tree {
	files := tree{
		// CRI-O adds a line for the user ID that OpenShift picks.
		"etc/passwd":    plain([]byte("root:x:0:0::/:/sbin/nologin\nnobody:x:65534:65534::/:/sbin/nologin\n")),
		"etc/group":     plain([]byte("root:x:0:\nnobody:x:65534:\n")),
		"tmp":           {mode: fs.ModeDir | fs.ModeSticky | 0o777},
		authoritiesFile: plain(authorities()),
	}
	files.add("usr/bin", programs)
	files.add("licenses", licenses)
	return files
}

// authorities returns Mozilla's roots, but for those that it trusts only up to a date, which PEM cannot say.
func authorities() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
