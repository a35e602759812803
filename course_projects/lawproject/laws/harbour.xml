<law>
  <title>Harbour &amp; Pier Act</title>
  <p>The council, tired of collisions, has decided as follows.</p>
  <section number="1">
    <heading>Boats &lt; 4 m</heading>
    <p>Small boats tie up at the steps.</p>
    <p>Boats &gt; 4 m use the pier &amp; pay the fee in <ref to="2a">section 2a</ref>.</p>
  </section>
  <section number="2">
    <heading>Repealed by section 9</heading>
  </section>
  <section number="2a">
    <heading>Fees and who pays them</heading>
    <p>The fee is two herring a night. <ref to="1">Section 1</ref> says who pays.</p>
    <p>A sign marked § shows where to pay.</p>
  </section>
</law>
