package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/ours"
)

// Output is a file that a command is about to write.
type Output struct {
	Flag string // that says where it goes
	Path string // empty if it is not wanted
	Kind string // the usual name of such a file
}

// InFolder lists the files that go under their usual names into the folder that a flag names.
func InFolder(flag, folder string, names ...string) (outputs []Output) {
	for _, name := range names {
		outputs = append(outputs, Output{flag, filepath.Join(folder, name), filepath.Base(name)})
	}
	return outputs
}

// PrepareOutputs holds every command to one rule: it replaces only an earlier result of the same kind, never a file
// that the command line also names for reading, and it writes no two results to one file. It then deletes what a
// killed run left beside the outputs, which may hold real names.
func PrepareOutputs(console *Console, flags *pflag.FlagSet, outputs ...Output) error {
	outputs = slices.DeleteFunc(slices.Clone(outputs), func(o Output) bool { return o.Path == "" })
	inputs, flagOf, folders := namedFiles(flags, outputs), map[string]string{}, []string{}
	for _, o := range outputs {
		path := resolved(o.Path)
		place := strings.ToLower(path) // as macOS and Windows compare them
		existing, err := os.Stat(o.Path)
		switch {
		case flagOf[place] != "":
			return fmt.Errorf("--%s and --%s both name %s; give each a file of its own", flagOf[place], o.Flag, o.Path)
		case err != nil:
		case slices.ContainsFunc(inputs, func(input os.FileInfo) bool { return os.SameFile(input, existing) }):
			return fmt.Errorf("%s is an input, and would be overwritten; name another --%s", o.Path, o.Flag)
		case ours.IsStdout(existing):
			return fmt.Errorf("--%s and > both name %s; give each a file of its own", o.Flag, o.Path)
		case !ours.Replaceable(o.Path, o.Kind):
			return fmt.Errorf("%s exists and is not %s, so it was left alone; move it, or name another --%s", o.Path, describeKind(o.Kind), o.Flag)
		}
		flagOf[place], folders = o.Flag, append(folders, filepath.Dir(path))
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		if left := atomicfile.RemoveAbandoned(folder); left != nil {
			console.Warn(fmt.Sprintf("another run's unfinished files are here (%d, such as %s); if it has ended, delete them before you share the folder", len(left), left[0]))
		}
	}
	return nil
}

func describeKind(kind string) string {
	switch extension := filepath.Ext(kind); extension {
	case ".mt":
		return "a " + strings.TrimSuffix(kind, extension) + " file"
	case ".docx", ".qdpx", ".eaf":
		return "an export as mechtrace wrote it (it may have been edited)"
	case ".npy":
		return "an .npy file"
	}
	return "an earlier " + kind + " of mechtrace's"
}

// namedFiles finds the inputs among the arguments and the flags' values, so that a new flag is safe without being listed.
func namedFiles(flags *pflag.FlagSet, outputs []Output) (files []os.FileInfo) {
	paths := slices.Clone(flags.Args())
	flags.VisitAll(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			paths = append(paths, list.GetSlice()...)
		} else if flag.Name != "out" && !slices.ContainsFunc(outputs, func(o Output) bool { return o.Flag == flag.Name }) {
			paths = append(paths, flag.Value.String())
		}
	})
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	return files
}
