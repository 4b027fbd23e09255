package testenv

// OK panics on an error in a test's own setting up.
func OK(err error) {
	if err != nil {
		panic(err)
	}
}

// Must returns the value of a call that has to succeed, as [OK] sees it.
func Must[T any](v T, err error) T {
	OK(err)
	return v
}
