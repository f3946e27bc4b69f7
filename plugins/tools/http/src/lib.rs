//! Tools that send HTTP requests to devices and to XPresso.

mod answer;
mod rest;
mod xpresso;

netsluice_sdk::export_tools!(rest::pyats_rest_request, xpresso::pyats_xpresso_request);
