name: public-website
displayName: The website's files are public
description: This resource group holds only what is published on the website.
scope: /subscriptions/22222222-2222-4222-8222-222222222222/resourceGroups/website
assignment: storage-baseline
members: [deny-public-storage]
category: Mitigated # Or Waiver, usually with `expiresOn: YYYY-MM-DD`.
