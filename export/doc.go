// Package export renders what a scan found: as text for a terminal, as JSON for
// scripts, as SARIF for CI and as one HTML page for a review. Parquet, for
// dashboards, is in the package below.
//
// Its input is the plain data of packages finding and report, whose values are
// already masked but whose text is as the evidence had it. Every function here
// escapes that text for its medium, and prints times in UTC.
package export
