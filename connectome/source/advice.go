package source

import (
	"strings"

	"github.com/boldbox/boldbox/connectome/scanfile"
)

const tissueAdvice = "train with the maps beside the image, where boldbox fetch puts them, or name their folder with --tissue"

var withoutFlags = strings.NewReplacer(
	tissueAdvice, "ask the pack's maker for a pack that has them",
	scanfile.AtlasImageAdvice, "ask the pack's maker for a pack that has the image",
)

// WithoutFlags rewords the advice in a refusal for someone who has no command line.
// It takes text because the causes of a visit's runs are joined into one.
func WithoutFlags(refusal string) string { return withoutFlags.Replace(refusal) }
