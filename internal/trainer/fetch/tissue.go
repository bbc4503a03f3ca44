package fetch

import (
	"context"
	"net/url"
	"path/filepath"

	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/durable"
)

// OfficialTissue is the address of TemplateFlow's maps of the ICBM 152 template.
const OfficialTissue = "https://templateflow.s3.amazonaws.com/tpl-MNI152NLin2009cAsym"

// tissueNotice is what the maps' licence asks to appear in every copy.
const tissueNotice = `Copyright (C) 1993–2004 Louis Collins, McConnell Brain Imaging Centre, Montreal Neurological Institute, McGill University.
Permission to use, copy, modify, and distribute this software and its documentation for any purpose and without fee is
hereby granted, provided that the above copyright notice appear in all copies. The authors and McGill University make
no representations about the suitability of this software for any purpose. It is provided “as is” without express or
implied warranty. The authors are not responsible for any data loss, equipment damage, property loss, or injury to
subjects or patients resulting from the use or misuse of this software package.
`

// tissue puts the maps and their notice beside the atlases.
func (t *fetcher) tissue(ctx context.Context) error {
	base, err := url.Parse(t.TissueURL)
	if err != nil {
		return err
	}
	other := *t
	other.base, other.Dir = base, filepath.Join(t.Dir, "Resources")
	for _, label := range []string{"GM", "WM", "CSF"} {
		if _, err := other.get(ctx, file{"tpl-MNI152NLin2009cAsym_res-02_label-" + label + "_probseg.nii.gz", checkImage}); err != nil {
			return err
		}
	}
	return durable.Replace(filepath.Join(other.Dir, atlasfile.TissueNotice), []byte(tissueNotice), 0o644)
}
