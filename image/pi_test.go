package image

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// An emulator runs neither the Pi's firmware nor most of its drivers, and both
// firmware and kernel pass over a setting that they do not know. So this holds
// the card's settings against the very files that will read them.
func TestBootFilesSuitAPi(t *testing.T) {
	if os.Getenv("CI") != "true" {
		t.Skip("fetches the kernel: set CI=true")
	}
	kit := &Kit{Boot: map[string][]byte{}}
	must(t, kit.addBootFiles(t.Context(), onPi("..")))
	options := firmwareOptions()
	kernel := kit.Boot[options["kernel"]]
	const magicOffset, magic = 56, "ARM\x64"
	if len(kernel) < magicOffset || !bytes.HasPrefix(kernel[magicOffset:], []byte(magic)) {
		t.Fatalf("%q is no plain arm64 kernel", options["kernel"])
	}

	t.Run("config.txt", func(t *testing.T) {
		for name := range options {
			name, _, _ = strings.Cut(name, ":") // a socket's number may follow
			if !bytes.Contains(kit.Boot["start4.elf"], []byte(name+"\x00")) {
				t.Errorf("the firmware does not know %s", name)
			}
		}
		if overlay, ok := options["dtoverlay"]; ok {
			t.Errorf("the card has no overlays, so not %s", overlay)
		}
	})
	t.Run("cmdline.txt", func(t *testing.T) {
		line, rest, _ := strings.Cut(string(commandLine(1)), "\n")
		if rest != "" {
			t.Errorf("the firmware reads one line, and so not %q", rest)
		}
		for parameter := range strings.FieldsSeq(line) {
			name, _, _ := strings.Cut(strings.TrimPrefix(parameter, "sysctl.kernel."), "=")
			if !bytes.Contains(kernel, []byte(name+"\x00")) && !bytes.Contains(kernel, []byte(name+"=\x00")) {
				t.Errorf("the kernel does not know %s", name)
			}
		}
	})
	t.Run("drivers", func(t *testing.T) {
		config := kernelConfig(t, kernel)
		for job, drivers := range map[string]string{
			"the card":       "MMC_SDHCI_IPROC REGULATOR_GPIO REGULATOR_FIXED_VOLTAGE GPIO_RASPBERRYPI_EXP",
			"USB":            "PCIE_BRCMSTB RESET_RASPBERRYPI USB_XHCI_PCI USB_XHCI_PLATFORM USB_UAS",
			"the screen":     "FB_BCM2708 DMA_BCM2708",
			"Ethernet":       "BCMGENET MDIO_BCM_UNIMAC BROADCOM_PHY",
			"the INA219":     "I2C_BCM2835 I2C_CHARDEV",
			"the full clock": "CLK_RASPBERRYPI ARM_RASPBERRYPI_CPUFREQ CPUFREQ_DT CPU_FREQ_GOV_PERFORMANCE",
			"health":         "BCM2711_THERMAL BCM_VCIO SENSORS_RASPBERRYPI_HWMON",
			"random keys":    "HW_RANDOM_IPROC_RNG200",
			"restarting":     "BCM2835_WDT",
			"the serial log": "SERIAL_8250_BCM2835AUX",
		} {
			for driver := range strings.FieldsSeq(drivers) {
				if !strings.Contains(config, "\nCONFIG_"+driver+"=y\n") {
					t.Errorf("%s needs %s built in, since the card has no modules", job, driver)
				}
			}
		}
	})
	t.Run("two screens", func(t *testing.T) {
		if !bytes.Contains(kernel, []byte("Registered framebuffer for display %u")) {
			t.Error("the kernel's bcm2708_fb does not make a framebuffer for each display")
		}
	})
	t.Run("room for packs", func(t *testing.T) {
		const licences = 200 << 10 // which this kit lacks
		card := smallCard("Leeds")
		card.Kit, card.Packs = kit, [][]byte{make([]byte, 50*mib+licences)}
		_, err := card.bootFS(1)
		must(t, err)
	})
	for _, board := range []string{"4-b", "400", "cm4"} {
		t.Run(board, func(t *testing.T) {
			name := "bcm2711-rpi-" + board + ".dtb"
			tree := filepath.Join(t.TempDir(), name)
			must(t, os.WriteFile(tree, kit.Boot[name], 0o600))
			parameter, _, _ := strings.Cut(options["dtparam"], "=")
			run(t, "fdtget", tree, "/__overrides__", parameter)
			for _, want := range []struct{ node, property, value string }{
				{"/aliases", "i2c1", "/soc/i2c@7e804000"}, // pins 3 and 5 are /dev/i2c-1
				{"/__symbols__", parameter, "/soc/i2c@7e804000"},
				{"/soc/fb", "status", "okay"},
				{"/soc/firmware/vcio", "compatible", "raspberrypi,vcio"},
			} {
				if got := strings.TrimSpace(run(t, "fdtget", tree, want.node, want.property)); got != want.value {
					t.Errorf("%s of %s is %q, not %q", want.property, want.node, got, want.value)
				}
			}
		})
	}
}

// The firmware ignores the rest of a long line, and takes "#" only at its start.
func TestFirmwareCanReadItsConfig(t *testing.T) {
	for line := range strings.Lines(string(firmwareConfig)) {
		if len(line) > 78 || line[0] != '#' && strings.ContainsAny(line, "# \t") {
			t.Errorf("bad line %q", line)
		}
	}
}

func TestBothSocketsShow1080pButNot4K(t *testing.T) {
	// Pixel clocks in Hz: 1920×1200 at 60, and 3840×2160 at 24 with the least blanking.
	const largestWanted, slowest4K = 154_000_000, 205_000_000
	options := firmwareOptions()
	if options["max_framebuffers"] != "2" {
		t.Error("the second socket has no framebuffer")
	}
	for _, name := range []string{"hdmi_pixel_freq_limit:0", "hdmi_pixel_freq_limit:1"} {
		if limit, _ := strconv.Atoi(options[name]); limit < largestWanted || limit >= slowest4K {
			t.Errorf("%s is %d", name, limit)
		}
	}
}

func firmwareOptions() map[string]string {
	options := map[string]string{}
	for line := range strings.Lines(string(firmwareConfig)) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && name[0] != '#' {
			options[name] = value
		}
	}
	return options
}

// kernelConfig returns what the kernel would show as /proc/config.gz.
func kernelConfig(t *testing.T, kernel []byte) string {
	t.Helper()
	_, packed, _ := bytes.Cut(kernel, []byte("IKCFG_ST"))
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	unpacker.Multistream(false)
	config, err := io.ReadAll(unpacker)
	must(t, err)
	return string(config)
}
