// Package promises_test keeps what programs rely on from changing, the imports pointing one way, and the manual whole.
// The lists in this folder only grow. The tests of the command lines and the metrics are beside their code.
package promises_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"testing"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestGeneratedListOfExportedNamesLosesNone(t *testing.T) {
	args := []string{"-deps", "-export"}
	for _, name := range public {
		args = append(args, module+name)
	}
	all := goList(t, args...)
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(all[path].Export) })
	var lines []string
	for _, name := range public {
		pkg, err := imports.Import(module + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, member := range pkg.Scope().Names() {
			if obj := pkg.Scope().Lookup(member); obj.Exported() {
				lines = append(lines, describe(name+"."+member, obj)...)
			}
		}
	}
	golden.Promises(t, "go.txt", lines)
}

func describe(name string, obj types.Object) []string {
	// A string constant is a stored or printed word. A number is a version, which may rise.
	if constant, ok := obj.(*types.Const); ok && obj.Type().Underlying().(*types.Basic).Info()&types.IsString != 0 {
		return []string{fmt.Sprintf("%s %s = %s", name, spell(obj.Type()), constant.Val())}
	}
	named, ok := types.Unalias(obj.Type()).(*types.Named)
	if _, isType := obj.(*types.TypeName); !isType || !ok {
		return []string{name + " " + spell(obj.Type())}
	}
	// An interface is one promise, since a further method would break whoever implements it.
	lines := []string{name + " " + spell(named.Underlying())}
	if fields, ok := named.Underlying().(*types.Struct); ok {
		lines = []string{name + " struct"}
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				line := fmt.Sprintf("%s.%s %s", name, field.Name(), spell(field.Type()))
				if key := reflect.StructTag(fields.Tag(i)).Get("json"); key != "" {
					line += " json:" + key
				}
				lines = append(lines, line)
			}
		}
	}
	for method := range named.Methods() {
		if method.Exported() {
			lines = append(lines, fmt.Sprintf("%s.%s %s", name, method.Name(), spell(method.Type())))
		}
	}
	return lines
}

// spell leaves out a function's parameter names, which callers do not depend on.
func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range tuple.Variables() {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(vars...)
}
