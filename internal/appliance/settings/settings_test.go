package settings_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/boldbox/boldbox/internal/appliance/settings"
)

func clinic() settings.Settings {
	return settings.Settings{
		Site:   "Klinik Süd",
		Owner:  make([]byte, 32),
		Sensor: settings.Sensor{Bus: "1", Address: 0x41, ShuntOhms: 0.01},
	}
}

func TestLoadReadsWhatFilesWrote(t *testing.T) {
	var packs [][]byte
	for i := range byte(12) {
		packs = append(packs, []byte{i})
	}
	files, err := clinic().Files(packs)
	if err != nil {
		t.Fatal(err)
	}
	folder := fstest.MapFS{"packs/._001.pack": {Data: []byte("left by macOS")}}
	for name, data := range files {
		folder[name] = &fstest.MapFile{Data: data}
	}
	got, gotPacks, err := settings.Load(folder)
	if err != nil || !reflect.DeepEqual(got, clinic()) || !reflect.DeepEqual(gotPacks, packs) {
		t.Errorf("Load = %+v, %v, %v", got, gotPacks, err)
	}
}

func TestUnusableSettingsAreRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*settings.Settings){
		"no name":      func(s *settings.Settings) { s.Site = " " },
		"longer than":  func(s *settings.Settings) { s.Site = strings.Repeat("é", 65) },
		"one line":     func(s *settings.Settings) { s.Site = "a\nb" },
		"owner's key":  func(s *settings.Settings) { s.Owner = nil },
		"0x40 to 0x4f": func(s *settings.Settings) { s.Sensor.Address = 40 },
		"shunt":        func(s *settings.Settings) { s.Sensor.ShuntOhms = math.NaN() },
	} {
		s := clinic()
		spoil(&s)
		if _, err := s.Files(nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error with %q, got %v", cause, err)
		}
	}
}

func TestLoadNamesADamagedFile(t *testing.T) {
	for _, text := range []string{`{"site":`, `{"site":"A"}`} {
		_, _, err := settings.Load(fstest.MapFS{"settings.json": {Data: []byte(text)}})
		if err == nil || !strings.HasPrefix(err.Error(), "settings.json: ") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
