package dicom

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	echoPlanar   = regexp.MustCompile(`\bEP\b|EPI|EPFID|EP2D|EP3D`)
	spinEcho     = regexp.MustCompile(`EPSE|SEEPI`)
	diffusion    = regexp.MustCompile(`EP_B|DTI|DWI|DIFF`)
	perfusion    = regexp.MustCompile(`(^|[^A-Z])(P?C?ASL|DSC|PERF(USION)?)([^A-Z]|$)`)
	taskEntity   = regexp.MustCompile(`(?i)task-([a-z0-9]+)`)
	restingWords = regexp.MustCompile(`(?i)(^|[^a-z])(rest|rs[-_ ]?(fmri|bold)|r-?fmri|fc-?mri|ruhe|repos)|(fmri|bold)rest`)
	taskWords    = regexp.MustCompile(`(?i)task|tfmri|n-?back|finger|tapping|motor|language|stroop|flanker|oddball|gambling|movie`)
)

// echoPlanar is also true of a series that names no sequence, as after an anonymiser.
func (h *header) echoPlanar() bool {
	return h.modality == "MR" && (strings.TrimSpace(h.sequence) == "" || echoPlanar.MatchString(h.sequence) || strings.Contains(h.imageType, "FMRI"))
}

func (h *header) isDiffusion() bool {
	return h.diffusion || diffusion.MatchString(h.sequence+h.imageType)
}

// fewestVolumes parts a run from a reference image or a field map.
const fewestVolumes = 20

// NotBOLD says what else a series is, or nothing if it may be a BOLD run. One that cannot be read may be.
func (s *Series) NotBOLD() string {
	h, words := &s.first, strings.Split(s.first.imageType, `\`)
	switch {
	case h.series == "" && s.err != nil:
		return ""
	case !h.echoPlanar():
		return "not an echo-planar MR series"
	case h.isDiffusion():
		return "a diffusion series"
	case perfusion.MatchString(h.sequence+" "+strings.ToUpper(s.Description)) || slices.Contains(words, "ASL"):
		return "a perfusion series"
	case spinEcho.MatchString(h.sequence):
		return "a spin-echo series"
	case words[0] == "DERIVED" || slices.Contains(words, "MOCO"):
		return "a copy that the scanner has processed"
	case s.err == nil && s.count == 0:
		return "phase images"
	case s.repeats > fewestVolumes: // which spares putting it in order
		return ""
	}
	if run, err := s.arrange(); err == nil && run.Volumes < fewestVolumes {
		return fmt.Sprintf("a series of only %d volumes", run.Volumes)
	}
	return ""
}

// Task returns "rest", the task that the series' names declare, or nothing.
func (s *Series) Task() string {
	names := s.first.description + " " + s.first.protocol
	if entity := taskEntity.FindStringSubmatch(names); entity != nil && !restingWords.MatchString(entity[1]) {
		return strings.ToLower(entity[1])
	}
	if restingWords.MatchString(names) {
		return "rest"
	}
	return strings.ToLower(taskWords.FindString(names))
}
