package names

// These stand among a plan's warnings, where records and JSON have always had them, but they are good news.
const (
	UntouchedNodesStayUp = "a node that never took the change does not reboot"
	OwnHostSupportIsUsed = "host support comes from the administrator's own MachineConfigs; none is created"
)

// Reassures reports whether one of a plan's warnings is good news.
func Reassures(warning string) bool {
	return warning == UntouchedNodesStayUp || warning == OwnHostSupportIsUsed
}
