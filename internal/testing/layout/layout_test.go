// Package layout_test holds the rules of docs/architecture.md.
package layout_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/mechtrace/mechtrace/"

// layers lists the tree's folders from the bottom up. A folder may import itself and those of lower layers.
var layers = [][]string{
	{"internal/words", "internal/setting", "internal/example", "internal/stats"},
	{"internal/files", "internal/graphs", "internal/cluster"},
	{"internal/people"},
	{"device", "transcript"},
	{"internal/coders"},
	{"internal/nn", "internal/metrics"},
	{"encoder", "classifier"},
	{"engine", "internal/judge"},
	{"pipeline", "scorer"},
	{"internal/output", "internal/search", "internal/readymade"},
	{"internal/project", "internal/study"},
	{"internal/server"},
	{"internal/cli", "evaluate"},
	{"cmd"},
}

const library = 9 // the layers that a Go program can reach

func place(folder string) (layer int, top string) {
	for layer, tops := range layers {
		for _, top := range tops {
			if strings.HasPrefix(folder+"/", top+"/") {
				return layer, top
			}
		}
	}
	return -1, ""
}

// eachSource visits the product's files, without its tests and their helpers.
func eachSource(t *testing.T, visit func(name string, file *ast.File)) {
	root := os.DirFS("../../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains([]string{"benchmarks", "testing", "testdata"}, entry.Name()) || strings.HasSuffix(name, "test")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../../"+name, nil, 0)
		if err == nil {
			visit(name, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, func(name string, file *ast.File) {
		layer, top := place(path.Dir(name))
		if layer < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, spec := range file.Imports {
			if folder, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				if other, otherTop := place(folder); otherTop != top && (other < 0 || other >= layer) {
					t.Errorf("%s imports %s, which is not below it", name, folder)
				}
			}
		}
	})
}

func TestTheLibraryNamesSettingsAsDataAndNotInText(t *testing.T) {
	flag, field := regexp.MustCompile("(^|[ (`])--[a-z][a-z-]*($|[^a-z_])"), regexp.MustCompile(`\b(\w*Options|Settings|Runtime|Data)\.[A-Z]\w+`)
	eachSource(t, func(name string, file *ast.File) {
		// A checkpoint stores its settings under their flags.
		if layer, top := place(path.Dir(name)); layer >= library || top == "internal/setting" || name == "pipeline/train_checkpoint.go" {
			return
		}
		for node := range ast.Preorder(file) {
			if literal, is := node.(*ast.BasicLit); is && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				if flag.MatchString(text) {
					t.Errorf("%s names a flag: %q", name, text)
				}
				if left := field.FindString(text); left != "" && left != "Data.Embed" && left != "Data.Feedback" { // which only a program can set
					t.Errorf("%s names %s in text; pass a setting.Name to setting.Errorf", name, left)
				}
			}
		}
	})
}
