<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-aedat">
    <comment>AEDAT event recording</comment>
    <icon name="evstudio"/>
    <glob pattern="*.aedat"/>
    <glob pattern="*.aedat2"/>
    <glob pattern="*.aedat4"/>
    <magic><match type="string" offset="0" value="#!AER-DAT"/></magic>
  </mime-type>
  <!-- Scripts end in .es too, and the content tells them apart. -->
  <mime-type type="application/x-event-stream">
    <comment>Event Stream recording</comment>
    <icon name="evstudio"/>
    <glob pattern="*.es"/>
    <magic><match type="string" offset="0" value="Event Stream"/></magic>
  </mime-type>
  <!-- By content alone, as .raw and .dat belong to everyone. -->
  <mime-type type="application/x-prophesee-events">
    <comment>Prophesee event recording</comment>
    <icon name="evstudio"/>
    <magic>
      <match type="string" offset="0" value="% ">
        <match type="string" offset="0:512" value="% evt "/>
        <match type="string" offset="0:512" value="% format EVT"/>
        <match type="string" offset="0:512" value="Event2d"/>
        <match type="string" offset="0" value="% Data file containing CD"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
