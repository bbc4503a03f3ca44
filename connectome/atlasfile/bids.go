package atlasfile

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/internal/filename"
)

// entity returns a BIDS entity of a file's name, or nothing.
func entity(file, key string) string {
	for pair := range strings.SplitSeq(stem(filepath.Base(file)), "_") {
		if value, found := strings.CutPrefix(pair, key+"-"); found {
			return value
		}
	}
	return ""
}

// Name returns what [Load] calls the atlas in an image: its BIDS entity, or else the file's name.
func Name(imagePath string) string {
	imagePath = filename.Text(imagePath)
	return cmp.Or(entity(imagePath, "atlas"), entity(imagePath, "seg"), atlasName(filepath.Base(imagePath)))
}

// Where, below a folder, XCP-D's versions and TemplateFlow keep label images.
var atlasPatterns = []string{
	"*_dseg.nii*", "tpl-*/*_dseg.nii*", "atlases/*.nii*", "atlases/*/*.nii*", "sourcedata/atlases/*/*.nii*",
}

// findBIDS returns the path of the atlas's image in MNI space, or nothing. It
// does not choose among editions, such as Schaefer's 7 and 17 networks.
func findBIDS(name, dir string) string {
	var found []string
	for _, pattern := range atlasPatterns {
		files, _ := fs.Glob(os.DirFS(dir), pattern) // fails only for a malformed pattern
		found = append(found, slices.DeleteFunc(files, func(file string) bool { return !isImageOf(name, file) })...)
	}
	edition := func(file string) string {
		return entity(file, "desc") + "_" + entity(file, "seg") + "_" + entity(file, "scale")
	}
	if len(found) == 0 || slices.ContainsFunc(found, func(file string) bool { return edition(file) != edition(found[0]) }) {
		return ""
	}
	return filepath.Join(dir, found[0])
}

func isImageOf(name, file string) bool {
	space := cmp.Or(entity(file, "space"), entity(file, "tpl"))
	return imageExtension.MatchString(file) && !strings.HasSuffix(file, ".dlabel.nii") && !strings.Contains(file, "_probseg") &&
		(strings.HasPrefix(space, "MNI") || space == "" && entity(file, "sub") == "") &&
		(strings.EqualFold(Name(file), name) || strings.EqualFold(Name(file)+entity(file, "desc"), name))
}
