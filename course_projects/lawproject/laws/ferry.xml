<law>
  <title>Ferry Act</title>
  <section number="1">
    <heading>Fares</heading>
    <p>Children travel free, despite <ref to="2">section 2</ref>.</p>
  </section>
</law>
