package schemas

func operatorPKI() schema {
	name := text()
	name.MinLength = new(int64(1))
	return root(fields{
		"spec":   object(fields{"targetCert": object(fields{"commonName": name}, "commonName")}, "targetCert"),
		"status": object(nil),
	}, "spec")
}
