// Command dist builds the release archives, the image and their checksums. Run it with make dist.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
)

const out = "dist"

func main() {
	log.SetFlags(0)
	version, ldflags := flag.String("version", "", "names the archives"), flag.String("ldflags", "", "for go build")
	licenses := flag.String("licenses", "", "only write the notices of this machine's programs, into this folder")
	flag.Parse()
	// Outside a Git checkout nothing describes the version.
	r := release{root: ".", version: cmp.Or(*version, "devel"), ldflags: *ldflags, linuxPrograms: "./cmd/...", otherPrograms: "./cmd/cnoctl"}
	var err error
	if *licenses != "" {
		err = writeNotices(context.Background(), r, *licenses)
	} else {
		err = writeRelease(context.Background(), r, flag.Args(), out)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// writeRelease replaces dir, once everything has been built.
func writeRelease(ctx context.Context, r release, platformNames []string, dir string) error {
	platforms, err := parsePlatforms(platformNames)
	if err != nil {
		return err
	}
	files, err := r.build(ctx, platforms)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := files.write(dir); err != nil {
		return err
	}
	for _, name := range files.names() {
		fmt.Println(filepath.Join(dir, name))
	}
	return nil
}

func writeNotices(ctx context.Context, r release, dir string) error {
	works, err := r.works(ctx, platform{runtime.GOOS, runtime.GOARCH})
	if err != nil {
		return err
	}
	files, err := notices(works)
	if err != nil {
		return err
	}
	return files.write(dir)
}
