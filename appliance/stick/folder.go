package stick

import "os"

// A Folder stands in for a stick, which is plugged in while the folder exists.
type Folder string

// List implements Source.
func (f Folder) List() map[string]Stick {
	if info, err := os.Stat(string(f)); err != nil || !info.IsDir() {
		return nil
	}
	return map[string]Stick{"folder": f}
}

// Mount implements Stick.
func (f Folder) Mount() ([]*Volume, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	return []*Volume{{Root: root}}, nil
}
